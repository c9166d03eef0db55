from edge_assistant.cli.main import main

main()
