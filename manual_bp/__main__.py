"""`python -m manual_bp` is the `manual-bp` command."""

from manual_bp.cli import main

if __name__ == "__main__":
    main()
