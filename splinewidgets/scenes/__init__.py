"""The vocabulary of pictures, shared by live plots and static figures."""
