from scanner_core.cli.main import main

main()
