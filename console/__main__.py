"""`python -m ticketseg.console`, which is how the supervisor starts a role."""

from .main import main

if __name__ == "__main__":
    main()
