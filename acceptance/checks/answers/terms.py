from acceptance.tables import Share, Table, Text


class AnswersTerms(Table):
    min_pass_rate: Share = 0.9
    reasoning_effort: Text | None = None
