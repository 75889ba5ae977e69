from peerturn.cli import main

main(prog_name="peerturn")
