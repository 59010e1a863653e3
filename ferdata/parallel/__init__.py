"""Using all the cores: threads at once, and worker processes when the work turns out to be long."""

from ferdata.parallel.jobs import Job, threaded
from ferdata.parallel.machine import cores, spare_memory
from ferdata.parallel.shared import SharedMemory

__all__ = ["Job", "SharedMemory", "cores", "spare_memory", "threaded"]
