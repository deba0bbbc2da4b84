from scenemem.cli import main

main()
