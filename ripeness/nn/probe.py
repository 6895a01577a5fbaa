import torch
from torch import Tensor
from torch.nn import functional as F


class LinearProbe:
    """Logistic regression on standardised features, with an L2 `penalty` and a weight for each class."""

    def __init__(self, features: Tensor, labels: Tensor, class_weights: Tensor, penalty: float) -> None:
        self.mean, self.spread = features.mean(0), features.std(0) + 1e-3
        scaled, classes = (features - self.mean) / self.spread, len(class_weights)
        weight = torch.zeros(classes, features.shape[1], requires_grad=True)
        bias = torch.zeros(classes, requires_grad=True)
        optimizer = torch.optim.LBFGS([weight, bias], max_iter=100, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimizer.zero_grad()
            error = F.cross_entropy(F.linear(scaled, weight, bias), labels, class_weights)
            (value := error + penalty * weight.square().sum()).backward()
            return value

        optimizer.step(loss)
        self.weight, self.bias = weight.detach(), bias.detach()

    def __call__(self, features: Tensor) -> Tensor:
        """The logits."""
        return F.linear((features - self.mean) / self.spread, self.weight, self.bias)
