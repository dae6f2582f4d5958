from plantcept.cli import main

raise SystemExit(main())
