"""The latency benchmark. It times the product's own code, on made-up data in a temporary folder."""
