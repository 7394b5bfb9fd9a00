# shellcheck shell=bash disable=SC2034
# ---- Site settings: this file is the only one that has to know your cluster ----------------------

# What "submit" adds to sbatch's options. They win over a template's, which suit nodes of 4 GPUs.
# Keep the tasks and the GPUs of a node equal. --gpus-per-task would hide each rank's GPU from its
# neighbours, and halos would then go through the host.
gpu_job=() # such as (--account=physics --partition=gpu --ntasks-per-node=8 --gpus-per-node=8)
cpu_job=() # such as (--account=physics --partition=cpu --ntasks-per-node=2 --cpus-per-task=64)

# "srun --mpi=list" shows the site's plugins. Open MPI usually needs pmix, and MPICH pmi2.
# The other choice is "mpirun --bind-to none".
launcher=${HALOSTEP_LAUNCHER:-srun --mpi=pmix}

# Without it, the halostep on PATH, or the one that was installed or built beside this folder.
program=${HALOSTEP:-}

# One with matplotlib, for the plot of the scaling study.
python=${HALOSTEP_PYTHON:-python3}

# A job calls this as it starts.
load_modules() {
  : # module load gcc openmpi cuda hdf5 boost
}
