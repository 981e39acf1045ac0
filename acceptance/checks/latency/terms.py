from acceptance.tables import Count, Table


class Workload(Table):
    concurrency: Count = 1
