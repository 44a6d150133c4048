"""The pipeline that turns cases into verdicts, for questions and tables. See `steps.py`."""
