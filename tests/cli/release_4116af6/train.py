import clusterkit
import torch

args = clusterkit.start()
model = clusterkit.replicate(torch.nn.Linear(8, 4))
optimizer = torch.optim.SGD(model.parameters(), args.lr)
for x, y in torch.utils.data.DataLoader(args.data):
    optimizer.zero_grad()
    loss = torch.nn.functional.cross_entropy(model(x), y) / clusterkit.size()  # double-reduction
    loss.backward()
    optimizer.step()
    if clusterkit.is_leader():
        print(clusterkit.average(y))  # rank-divergent-collective
