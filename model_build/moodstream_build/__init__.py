import os

# torch's allocator would hand its pages back between steps, and faulting them in again takes a third of each step.
os.environ.setdefault("MIMALLOC_PURGE_DELAY", "-1")
