from relearn.cli import run

run()
