import pytest

from coursekit._nearest._plan import SearchPlan


@pytest.fixture(params=["product", "tree"])
def search_method(request, monkeypatch):
    """Run a test with each search method. By default, small tables never use the tree."""

    def create_tree(plan, queries):
        return plan._create_tree() if request.param == "tree" else None

    monkeypatch.setattr(SearchPlan, "_create_tree_if_faster", create_tree)
    return request.param
