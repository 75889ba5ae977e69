"""The inside of `Worker` and `AsyncWorker`."""
