from tests.nearest.conftest import search_method

__all__ = ["search_method"]
