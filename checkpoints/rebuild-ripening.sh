#!/usr/bin/env bash
# Trains the seeing stage, the five crops and their rivals again, into OUT: rebuild-ripening.sh DATA OUT [--trial]
# DATA holds the sets that the model cards name. A trial only shows that every step runs.
set -euo pipefail
data=$(realpath "$1")
mkdir -p "$2"
cd "$2"
trial=${3:-}
pick() { if [ -z "$trial" ]; then echo "$1"; else echo "$2"; fi; }

# Every later command finds fruit with the matte in checkpoints/, so copy a new one there first to use it.
python -m ripeness.seeing.recipe outline "$data" outlined --share "$(pick 1 0)"
ripeness train matte --data outlined --out matte-first --steps "$(pick 7000 2)" --set scenes="$(pick 10000 16)"
ripeness train matte --data outlined --out matte --steps "$(pick 2200 2)" --set scenes="$(pick 3600 16)" \
  --start matte-first --set learning_rate=0.0015
python -m ripeness.seeing.recipe kinds "$data" outlined kinds --share "$(pick 1 0.01)"

python -m ripeness.ripening.recipe "$data" . $trial
ripeness calendar --crop avocado/checkpoint --data "$data/avocado"
