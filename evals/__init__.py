"""Quality evaluations and peer comparisons. Run each as `python -m evals.NAME --help`."""
