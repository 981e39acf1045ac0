module example.com/berth-scheduler

go 1.22
