"""Starts the Python worker. Running this file puts the package beside it on sys.path."""

from mlrace_worker.loop import main

if __name__ == "__main__":
    main()
