"""Simulated answers to the assignment of ``coursekit new``, by cell id."""

NAME = "hw7_sales"
_ACCOUNT = """
class Account:
    def __init__(self, start):
        self.history = [start]
    @property
    def balance(self):
        return sum(self.history)
    def withdraw(self, amount):
        if amount {} self.balance:
            self.history.append(-amount)
            return True
        return False
"""
ANSWERS = {
    "right": {
        "total": "total = sales.revenue.astype('float32').sum()",
        "by_shop": "by_shop = sales.groupby('shop', sort=False).revenue.agg(['max', 'mean'])",
        "spread": "def spread(values):\n    return sorted(values)[-1] - sorted(values)[0]",
        "account": _ACCOUNT.format("<="),
        "figure": "figure = sales.groupby('day').revenue.sum().plot(color='red').figure",
        "choice": "choice = 'B'",
        "reason": "No. Two days for each shop are too few.",
    },
    "wrong": {
        "total": "total = sales.revenue.mean()",
        "by_shop": "by_shop = sales.groupby('shop').day.agg(['mean', 'max'])",
        "spread": "def spread(values):\n    return max(values) + min(values)",
        "account": _ACCOUNT.format("<"),
        "figure": "figure = sales.groupby('day').revenue.max().plot().figure",
        "choice": "choice = 'a'",
    },
}
EXPECTED_POINTS = {"right": 9, "wrong": 0}
