from ripeness.cli import main

main()
