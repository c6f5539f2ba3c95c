"""Search by meaning. Only `encoder` needs the extra `semantic`."""
