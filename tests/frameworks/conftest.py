import os

# The test processes share the cores, where torch's threads would only wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")
