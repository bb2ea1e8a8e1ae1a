#!/bin/sh
# Runs a matrix as a Slurm job array, one shard a task, and then merges the shards:
#
#   flagmatrix run --install --inputs 1 matrix.toml     # once, if the matrix uses conda
#   id=$(sbatch --parsable --array=1-8 flagmatrix.sbatch matrix.toml shards)
#   sbatch --wait --dependency="afterany:${id%%;*}" --wrap 'flagmatrix merge shards/*.json -o report.json'
#
# To redo some shards, submit their tasks again with the same folder, as in --array=3,5.
# Further arguments go to flagmatrix run. Add --gres, --time and the like to sbatch.
# The folder of shards must be on a file system that the nodes share.
#SBATCH --job-name=flagmatrix
set -eu

fail() {
  echo "flagmatrix.sbatch: $*" >&2
  exit 2
}

if [ $# -lt 2 ] || [ -z "${SLURM_ARRAY_TASK_ID-}" ]; then
  fail "use: sbatch --array=1-N flagmatrix.sbatch MATRIX.toml FOLDER [OPTION...]"
fi
matrix=$1 shards=$2
shift 2
task=$SLURM_ARRAY_TASK_ID tasks=$SLURM_ARRAY_TASK_COUNT stride=${SLURM_ARRAY_TASK_STEP:-1}
low=${SLURM_ARRAY_TASK_MIN:?}
high=${SLURM_ARRAY_TASK_MAX:-$((low + (tasks - 1) * stride))}
mkdir -p "$shards"

# Slurm tells a task only of its own array, so the folder remembers the whole one: its first
# task, its step and its count. Without that file, a shard there still knows the count.
used=false saved=
for file in "$shards"/shard-*.json; do
  [ -e "$file" ] || continue
  used=true
  saved=$(sed -n '/^  "shard": {/,/^  }/s/^ *"count": \([0-9]*\),$/\1/p' "$file" 2>/dev/null) || true
  [ -z "$saved" ] || break
done
first=$((low > 0)) step=1 count=${saved:-0}
[ ! -f "$shards/.array" ] || read -r first step count <"$shards/.array"

belongs() { [ "$1" -ge "$first" ] && [ $((($1 - first) % step)) = 0 ] && [ $((($1 - first) / step)) -lt "$count" ]; }
redoes() { belongs "$low" && belongs "$high" && belongs "$task"; }
even() { [ $((low + (tasks - 1) * stride)) = "$high" ]; }
# An array may start anywhere, unless it could then be a part of a run of unknown size.
looks_whole() { [ "$low" -le 1 ] || { [ "$tasks" -gt 1 ] && { [ "$count" != 0 ] || ! $used; }; }; }

if ! $used && even && [ "$low" -le 1 ] && [ "$tasks" -gt 1 ]; then
  # Nothing is there to keep, whatever array the folder once had.
  first=$low step=$stride count=$tasks
elif redoes; then
  :
elif even && [ "$tasks" -ge "$count" ] && looks_whole; then
  first=$low step=$stride count=$tasks
elif [ "$count" = 0 ]; then
  fail "$shards holds no run of which task $task could redo a shard: submit the whole array, such as --array=1-8"
else
  fail "$shards holds the $count shards of tasks $first to $((first + (count - 1) * step)), and this array is no part of those: use another folder"
fi
# Tasks start together, and none may read half a line.
echo "$first $step $count" >"$shards/.array.$task"
mv -f "$shards/.array.$task" "$shards/.array"

index=$(((task - first) / step + 1))
echo "flagmatrix.sbatch: task $task runs shard $index/$count" >&2
# A shard of an earlier run must not stand in for one that fails now.
rm -f "$shards/shard-$index.json"
exec "${FLAGMATRIX:-flagmatrix}" run "$matrix" --shard "$index/$count" \
  --jobs "${SLURM_CPUS_ON_NODE:-1}" -o "$shards/shard-$index.json" "$@"
