import gc


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks through every imported library
