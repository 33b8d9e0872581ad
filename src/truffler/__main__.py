from truffler.cli import main

main()
