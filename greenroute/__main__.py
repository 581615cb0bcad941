from greenroute.cli import main

main(prog_name="greenroute")
