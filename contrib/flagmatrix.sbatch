#!/bin/sh
# Runs a matrix as a Slurm job array, one shard a task, and then merges the shards:
#
#   flagmatrix run --install --inputs 1 matrix.toml     # once, if the matrix uses conda
#   id=$(sbatch --parsable --array=1-8 flagmatrix.sbatch matrix.toml shards)
#   sbatch --wait --dependency=afterany:$id --wrap 'flagmatrix merge shards/*.json -o report.json'
#
# Further arguments go to flagmatrix run. Add --gres, --time and the like to sbatch.
# The folder of shards must be on a file system that the nodes share.
#SBATCH --job-name=flagmatrix
set -eu

matrix=$1 shards=$2
shift 2
step=${SLURM_ARRAY_TASK_STEP:-1}
index=$(((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN) / step + 1))

mkdir -p "$shards"
# A shard of an earlier run must not stand in for one that fails now.
rm -f "$shards/shard-$index.json"
exec "${FLAGMATRIX:-flagmatrix}" run "$matrix" --shard "$index/$SLURM_ARRAY_TASK_COUNT" \
  --jobs "${SLURM_CPUS_ON_NODE:-1}" -o "$shards/shard-$index.json" "$@"
