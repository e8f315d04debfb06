from moodstream.cli import main

raise SystemExit(main())
