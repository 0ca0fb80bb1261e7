#!/bin/bash
# Works through an archive as a Slurm job array. The arguments are those of `skymill run`:
#
#   sbatch --gpus=1 examples/archive.sbatch survey /data/archive -o results
#
# If a task is killed or runs out of time, submit the same line again: what is finished is skipped.
#SBATCH --job-name=skymill
#SBATCH --array=0-7
#SBATCH --cpus-per-task=8
#SBATCH --mem=8G
#SBATCH --time=4:00:00
#SBATCH --output=skymill-%A-%a.out

# With exec, the scheduler's SIGTERM reaches skymill itself.
exec skymill run "$@" --shard auto
