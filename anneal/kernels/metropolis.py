from anneal.kernels.base import Kernel


class MetropolisKernel(Kernel):
    boltzmann = True
