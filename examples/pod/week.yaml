# About a week of jobs on one pod, while cubes fail.
checkpoint: 30min
jobs:
  - {name: large-model, slice: 8x8x16, twist: true, duration: 5d}
random_jobs:
  - {count: 150, slice: 4x4x4, mean_gap: 1h, mean_duration: 10h}
  - {count: 75, slice: 4x4x8, twist: true, mean_gap: 2h, mean_duration: 10h}
  - {count: 30, slice: 4x8x12, mean_gap: 5h, mean_duration: 10h}
  - {count: 10, slice: 8x12x12, mean_gap: 15h, mean_duration: 10h}
# A cube has 16 hosts, of which 0.08% fail in a day (Zu et al., NSDI 2024). The repair is our guess.
random_failures: {mean_time_to_failure: 78d, repair: 1d}
