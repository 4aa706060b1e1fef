def compiled(cls):
    cls.__compiled__ = True
    return cls
