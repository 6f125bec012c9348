from nnffi.cli import main

raise SystemExit(main())
