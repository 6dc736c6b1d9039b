from sombench_site.cli import main

main()
