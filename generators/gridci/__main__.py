from gridci.commands import main

main()
