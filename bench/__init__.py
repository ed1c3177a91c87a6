"""spanreel's benchmarks. `make bench` runs them."""
