import os

# Set before NumPy and PyTorch load: tests run side by side, one core each.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"
os.environ.pop("TABFRONTIER_DATA_DIR", None)

from hypothesis import settings  # noqa: E402

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")
