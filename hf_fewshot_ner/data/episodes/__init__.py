"""N-way K-shot episodes, and the tasks that starters are trained on."""
