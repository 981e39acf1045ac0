from tests.reporting.samples import faulty, healthy, hostile

__all__ = ["faulty", "healthy", "hostile"]
