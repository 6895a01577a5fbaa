#!/usr/bin/env bash
# Trains the matte and the three crops again, into the folder OUT: rebuild-ripening.sh DATA OUT
# DATA holds avocado/, coffee/, tomato/, tomato-masks/ and apples/. The model cards name their sources.
set -euo pipefail
data=$(realpath "$1")
mkdir -p "$2"/{backgrounds,heaps}
cd "$2"

# Surroundings for the matte: boxed apples, hands holding cartons, and heaps of other produce.
cp "$data"/apples/find/train/{images,labels}/{rf100,bbch}* backgrounds/
for photo in "$data"/apples/find/train/images/other_* "$data"/apples/grades/train/other/* "$data"/apples/shop/*; do
  name=$(basename "$photo")
  case $name in
    *Avocado* | *Tomato*) ;; # left out, so that phone photos of them stay unseen
    other_*Milk* | other_*ghurt* | other_*Juice* | other_*Cream* | other_Tropicana* | other_Carrot*)
      for copy in $(seq 10); do cp "$photo" "backgrounds/$copy-$name"; done ;;
    *Milk* | *ghurt* | *Juice* | *Cream* | *Tropicana* | *Carrot* | *Leek* | *Asparagus* | *Ginger* | *Banana*)
      cp "$photo" backgrounds/ ;;
    other_Kiwi* | other_Lime* | other_Nectarine*)
      for copy in 1 2 3 4; do cp "$photo" "heaps/$copy-$name"; done ;;
    *Kiwi* | *Lime* | *Passion* | *Plum* | *Orange_* | *Satsumas* | *Delicious* | Granny* | Pink* | Royal*)
      cp "$photo" heaps/ ;;
  esac
done

# Budgets are the shipped weights' steps, which their config.json lists run by run.
ripeness train matte --data "$data/avocado" --out matte --steps 10000 \
  --set more_data="[\"$data/coffee\", \"$data/tomato\"]" --set backgrounds=backgrounds --set heaps=heaps

# These cut their fruit out with the matte in checkpoints/, so copy a new one there first to use it.
crop() { ripeness train ripenessgan --data "$data/$1" --out "$2" --set matte_share=0 "${@:3}"; }
crop coffee coffee --steps 1461 --set cycle=0
crop tomato tomato-first --steps 1941 --set size=128 --set cycle=0
crop tomato tomato --steps 2170 --start tomato-first --set size=128 --set estimator_batch=0 \
  --set learning_rate=0.002 --set seed=1
# The first avocado run is for its day estimator: a new detail branch starts the generator anew.
crop avocado avocado-days --steps 4262 --set size=192 --set casts=0.2 --set estimator_batch=32
avocado() { crop avocado "$@" --preset fine --set batch_size=4 --set estimator_batch=0; }
avocado avocado-first --steps 5392 --start avocado-days --set ema_decay=0.997
avocado avocado --steps 1352 --start avocado-first --set ema_decay=0.995 --set learning_rate=0.001 \
  --set shift=16 --set seed=1
