"""What the vector measures share: the sets, and Varve and FAISS as their drivers."""
