"""The systems of Chauhan and Gupta (2020) and of Chrupała (2013). Serving imports this only for a model of theirs."""
