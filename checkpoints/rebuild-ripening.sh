#!/usr/bin/env bash
# Trains the seeing stage and the five crops again, into the folder OUT: rebuild-ripening.sh DATA OUT
# DATA holds the sets that the model cards name. Budgets are the shipped weights' steps.
set -euo pipefail
data=$(realpath "$1")
mkdir -p "$2"
cd "$2"

# Every later command finds fruit with the matte in checkpoints/, so copy a new one there first to use it.
python -m ripeness.seeing.recipe outline "$data" outlined
ripeness train matte --data outlined --out matte-first --steps 7000
ripeness train matte --data outlined --out matte --steps 2200 --start matte-first --set scenes=3600 \
  --set learning_rate=0.0015
python -m ripeness.seeing.recipe kinds "$data" outlined kinds

crop() { ripeness train ripenessgan --data "$data/$1" --out "$2" "${@:3}"; }
estimator() { crop "$1" "$1" --start "$2" --set generator=false --set estimator_batch=32 "${@:3}"; }
crop banana banana --steps 2200 --set size=128
crop strawberry strawberry --steps 1500
crop coffee coffee-first --steps 1461 --set cycle=0
estimator coffee coffee-first --steps 1500
crop tomato tomato-first --steps 1941 --set size=128 --set cycle=0
crop tomato tomato-second --steps 2170 --start tomato-first --set size=128 --set estimator_batch=0 \
  --set learning_rate=0.002 --set seed=1
estimator tomato tomato-second --steps 1000 --set size=128
# The first avocado run is for its day estimator: a new detail branch starts the generator anew.
crop avocado avocado-days --steps 4262 --set size=192 --set casts=0.2 --set estimator_batch=32
avocado() { crop avocado "$@" --preset fine --set batch_size=4 --set estimator_batch=0; }
avocado avocado-first --steps 5392 --start avocado-days --set ema_decay=0.997
avocado avocado-second --steps 1352 --start avocado-first --set ema_decay=0.995 --set learning_rate=0.001 \
  --set shift=16 --set seed=1
estimator avocado avocado-second --preset fine --steps 4500
ripeness calendar --crop avocado/checkpoint --data "$data/avocado"
