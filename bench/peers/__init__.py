"""Other tracers, each set up and run where it cannot touch the rest of the machine."""
