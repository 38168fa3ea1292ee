"""Small made-up installs, for the samples in testdata/ and for the benchmark."""
