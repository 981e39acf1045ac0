from acceptance.tables import Positive, Table


class CostTerms(Table):
    max_usd_per_question: Positive = 0.25
