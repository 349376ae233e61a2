from tabfrontier.cli import main

main()
